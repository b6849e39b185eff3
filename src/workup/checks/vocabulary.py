"""Words that tell a column of people from a column of categories. All are without accents."""

import re

from workup.core.words import word_set

SUBJECTS = word_set(
    "patient subject subj participant person individual respondent proband volunteer resident "
    "client customer member user child infant baby kid pupil student athlete player worker "
    "employee donor recipient woman mother wearer speaker who name nickname alias initials animal "
    "mouse rat dog cat horse cow pig sheep monkey paciente paziente patientin bewohner teilnehmer "
    "sujet sujeto nom nombre nome naam navn namn apellido surname hasta pacjent пациент фио имя "
    "姓名 患者 氏名 이름"
)
"""In a column's name: whom a row is about."""

BYSTANDERS = word_set(
    "doctor dr physician surgeon clinician consultant nurse midwife therapist radiologist "
    "pathologist anaesthetist anesthetist anesthesiologist dentist gp attending operator rater "
    "reader observer examiner assessor interviewer "
    "investigator judge technician sonographer provider "
    "prescriber referrer author teacher carer caregiver guardian father spouse partner kin owner "
    "by arzt operateur untersucher medecin medico chirurgien cirujano врач 医生"
)
"""In a column's name: somebody else."""

QUALIFIERS = word_set(
    "id no nr num number code key ref name first last full given family the of s primary treating "
    "referring responsible lead main next seen entered signed referred treated operated reviewed "
    "recorded examined assessed performed collected created completed"
)
"""What else the name of a column of people may hold."""

KINDS = word_set(
    "hospital site centre center clinic institution facility practice ward unit department dept "
    "service specialty speciality diagnosis diagnoses diag dx disease condition disorder cause "
    "symptom complaint indication histology pathology morphology cancer tumour tumor organ tissue "
    "location procedure operation surgery treatment therapy "
    "regimen arm drug substance event medication medicine "
    "antibiotic vaccine allergy allergen organism pathogen serotype strain species breed variety "
    "gene genotype mutation occupation occup job profession employment industry sector education "
    "educ degree school country nation nationality citizenship birthplace origin continent region "
    "state province county district city town village municipality borough area zone ethnicity "
    "ethnic race religion language insurance insurer payer type subtype kind category class stage "
    "grade status level reason method mode device brand manufacturer make model product colour "
    "color month weekday season diet food sport activity test icd icd9 icd10 cpt drg snomed atc "
    "klinik zentrum krankenhaus diagnose beruf land stadt ort medikament centro diagnostico "
    "ocupacion profesion pais ciudad provincia estado tipo hopital diagnostic metier pays ville "
    "ospedale diagnosi professione paese диагноз страна профессия 诊断 医院 职业"
)
"""In a column's name: something that many people have in common."""

SEX = word_set("sex gender male female sexe sexo sesso geschlecht geslacht пол 性别 性別")
AGE = word_set("age alter edad idade eta leeftijd возраст 年龄 年齢")
BIRTH = word_set("dob birthdate birthday birthyear yob born geburtsdatum geburtsjahr")

TITLES = word_set("mr mrs ms miss mx dr prof sir herr frau mme mlle sra dott")

GIVEN_NAMES = word_set(
    """
    aaron abdul abdullah abigail adam aditya adrian agnes agnieszka ahmad ahmed aiko aisha akira
    alan albert alberto alejandro alessandro alex alexander alexandra alexei alfred ali alice alicia
    alison amanda amara amelia amina amir amit amy ana ananya anders andre andrea andreas andrew
    andrzej angela anil anita anja ann anna anne anthony antoine antonio arjun arthur ashley astrid
    ayse barbara beatrice beatriz ben benjamin bernard beth betty bill birgit bjorn bob bongani
    boris brandon brenda brian brigitte bruce bruno camila camille carl carla carlo carlos carmen
    carol caroline catherine cecilia charles charlie charlotte chiara chinedu chloe chris christina
    christine christopher claire clara claude claudia colin craig cristina cynthia dan daniel
    daniela dave david deborah deepa deepak denise dennis diana diane diego dieter dimitri dmitri
    dmitry donald donna doris dorothy douglas edith eduardo edward ekaterina elena eleni elif
    elisabeth elizabeth ella ellen emeka emil emily emma emre enrique eric erik erika erin esther
    ethan eugene eva eve evelyn ewa farah farid fatima fatma felix fernanda fernando fiona frances
    francesca francesco francis francisco francois frank franz fred frederick gabriel gabriela gary
    george gerald gerhard giorgos giovanni giulia giuseppe gloria grace graham greg gregory greta
    gustavo hamza hana hannah hans harold harry haruto hassan heather heidi helen helena helga
    helmut henri henrik henry hiroshi hugo hussein ian ibrahim ida igor imran ines ingrid irene
    irina isaac isabel isabella isabelle ivan jack jacob jacqueline jacques jakub james jan jane
    janet janice jason javier jean jeff jeffrey jennifer jenny jens jeremy jerry jessica jill jim
    joan joanna joao joe johan johann johanna john jonas jonathan jorge jose josef joseph joshua
    joyce juan judith judy julia julian julie jurgen justin karen karim karin karl katarzyna kate
    katherine kathleen kavita keiko keith kelly kenji kenneth kevin khalid kimberly klaus kofi
    krzysztof kurt kwame kyle lakshmi larry lars laura lauren lawrence layla leah leila lena leo
    leon leonardo liam lily linda lisa lorenzo louis louise luca lucas lucia lucy luigi luis lukas
    luke magdalena mahmoud manuel marc marco marek margaret maria mariam mariana marie marilyn
    marina mario marion mark marta martha martin martina mary maryam mateo matteo matthew maya megan
    mehmet mei melissa mia michael michel michelle miguel mike mikhail mohamed mohammad mohammed
    monica monika muhammad mustafa nadia nancy naomi natalia natalie natasha nathalie nathan neha
    neil ngozi nicholas nicolas nicole nikolai nikos nils nina noah nora norma olga oliver olivia
    omar oscar otto pablo pamela paola paolo patricia patrick paul paula pavel pedro peter petra
    philip philippe pierre piotr pooja priya rachel rafael rahul raj rajesh ralph ramesh ravi
    raymond rebecca renate reza ricardo richard rita robert roberto roger ronald rosa roy russell
    ruth ryan sabine sakura sally sam samantha samir samuel sandra sanjay santiago sara sarah scott
    sean sebastian sergei sergio sharon shirley silvia simon simone sipho sofia sophia sophie stefan
    stephanie stephen steve steven sunil sunita suresh susan susanne sven svetlana sylvia takashi
    tanya tariq tatiana teresa thabo theresa thomas tim timothy tom tomas tomasz tony tyler ursula
    valentina valerie vera veronica victor vijay vikram vincent vladimir walter wayne wei wendy
    werner william wolfgang xavier yasmin yoko youssef yuki yusuf yvonne zachary zainab zeynep zoe
    александр алексей анна дмитрий елена иван мария наталья ольга сергей татьяна
    """
)

SURNAMES = word_set(
    """
    adams adeyemi adler allen alvarez anderson bailey baker banerjee bauer becker bell bennett
    bernard bianchi brooks campbell carter castro chan chang chen cho choi clark clarke cohen
    collins cooper costa cox cruz das davies davis demir diallo diaz dlamini dubois durand edwards
    evans ferrari ferreira fischer flores foster garcia gomez gupta haddad hall hansen harris
    hill ho hoang hoffmann howard huang hughes hussain ito jackson jansen jensen johnson jones jung
    kang kato kaur kaya khan kim kobayashi koch kovacs kowalski kumar larsen laurent lee lefebvre
    leroy levy lewis li lim lin liu lopez mehta meier mensah meyer miller mitchell moore morales
    moreau moreno morgan morris mueller muller murphy mwangi nagy nair nakamura nelson nguyen
    nielsen novak nowak okafor okonkwo oliveira olsen ortiz park parker patel pereira perez pham
    phillips popescu rahman rao reddy reed reyes richter rivera roberts robinson rogers romano
    romero ross rossi ruiz russo sahin saito santos sato schmidt schneider schulz shah sharma silva
    singh smith souza stewart sullivan suzuki takahashi tan tanaka taylor thompson torres tran
    turner wagner walker walsh wang watanabe watson weber williams wilson wong wright wu xu yamamoto
    yang yilmaz zhang zhao zhou
    """
)
SURNAME_FORM = re.compile(
    r"mc\w{3,}|\w{3,}(s[so]n|sson|sen|mann|sk[iay]|ova|eva|enko|escu|oglu|poulos|[vc]ic|wicz"
    r"|[dnlru]ez|[oe]v|ов|ова|ев|ева|вич|вна)"
)
HAN_NAME = re.compile(
    "[王李张張刘劉陈陳杨楊黄黃赵趙吴吳周徐孙孫马朱胡郭何林罗郑梁谢宋唐许韩冯邓曹彭曾][一-鿿]{1,2}"
    "|(佐藤|鈴木|高橋|田中|伊藤|渡辺|山本|中村|小林|加藤|吉田|山田).{0,4}"
    "|[김이박최정강조윤장임한오서신권황안송][가-힣]{2}"
)

ORDINARY = (KINDS - {"make"}) | word_set(
    """
    yes no not non none other others unknown true false and or with without of in on at for to than
    only both all any male female men women boy girl man woman low high medium normal abnormal mild
    moderate severe good poor fair bad very more less over under above below never former current
    past always often sometimes rarely daily weekly monthly positive negative present absent left
    right upper lower middle front back small large big short long new old young early late first
    second third primary secondary tertiary higher full part time year years day days week weeks
    control case placebo standard usual care active group dose agree disagree strongly neutral
    single married divorced widowed separated retired employed unemployed self own rent home house
    work private public urban rural suburban north south east west central northern southern eastern
    western city general university college memorial royal national regional community st saint
    medical health infirmary united republic island islands black white asian african american
    european hispanic latino native pacific mixed red green blue yellow brown grey gray orange
    inpatient outpatient emergency elective urgent acute chronic junior senior staff trainee
    registrar consultant fellow resident attending specialist doctor nurse teacher student farmer
    driver engineer manager worker clerk lawyer cleaner builder cook chef officer sales labourer
    laborer police soldier housewife professional manual skilled mother father parent spouse son
    daughter wife husband child adult family friend head neck chest heart lung liver kidney renal
    brain skin bone blood breast colon stomach prostate ovary bladder pancreas eye ear hip knee hand
    foot leg spine pain fever cough failure infection injury fracture stroke asthma diabetes sepsis
    trauma syndrome cell flu covid copd gout ulcer angina migraine epilepsy obesity cardiac
    january february march april may june july august september october november december jan feb
    mar apr jun jul aug sep oct nov dec monday tuesday wednesday thursday friday saturday sunday
    spring summer autumn fall winter africa america asia europe oceania afghanistan algeria
    argentina australia austria bangladesh belgium brazil canada chile china colombia cuba denmark
    egypt england ethiopia finland france germany ghana greece hungary india indonesia iran iraq
    ireland israel italy japan kenya korea malaysia mexico morocco nepal netherlands nigeria norway
    pakistan peru philippines poland portugal romania russia scotland spain sweden switzerland
    taiwan tanzania thailand turkey uganda uk ukraine usa vietnam wales alabama alaska arizona
    california colorado florida illinois michigan ohio oregon texas utah london paris berlin madrid
    rome boston chicago english french german spanish chinese
    like faint coarse grainy smooth rough soft firm dense thick thin pale dark dull clear cloudy dry
    moist flat raised oval regular irregular diffuse focal patchy solid cystic uniform intact stable
    unstable partial complete minimal slight marked mottled spotted swollen tender burning shaped
    """
)
"""In a cell: words of categories."""

ORDINARY_FORM = re.compile(
    r"\w{3,}(itis|osis|oma|emia|pathy|plasty|tomy|scopy|logy|graphy|algia|plasia|onia|tion|sion"
    r"|ment|ness|ity|ism|ist|ician|ical|ics|ive|ous|ary|ory|ure|ing|ated|ized|ular|ant|ance|ence"
    r"|uted|ened|ified|pped|rmed|rged|[au]ced"
    r"|mab|nib|pril|olol|statin|cillin|mycin|azole|sartan|dipine|coccus|ella|virus|shire)s?"
)
