// Part of step 3: which rows count, and whose they are.

import { chips, choices, control, fold, label, labelled, option, select, setLocal, titled } from "./parts.js";
import { setOptions, store } from "./store.js";
import { counted, h, number } from "./view.js";

const SIGNS = { ">=": "is at least", "<=": "is at most", ">": "is above", "<": "is below", "=": "is", "!=": "is not", in: "is one of" };

function newRule(columns) {
  const { ruled = "", sign = ">=", bound = "" } = store.local;
  const column = columns.find(({ name }) => name === ruled);
  const choose = (ruled) => {
    const isCategory = columns.find(({ name }) => name === ruled)?.sketch?.type === "category";
    setLocal({ ruled, sign: isCategory ? "=" : ">=" });
  };
  const onsubmit = (event) => {
    event.preventDefault();
    store.local.bound = "";
    setOptions({ include: [...new Set([...(option("include") ?? []), `${ruled} ${sign} ${bound.trim()}`])] });
  };
  const names = [["", "Choose a column…"], ...columns.map((each) => [each.name, titled(each)])];
  return h("form", { class: "rule", onsubmit },
    labelled("include", "Column", "", (tied) => select({ ...tied, required: true }, names, ruled, choose)),
    labelled("sign", "Condition", "", (tied) => select(tied, Object.entries(SIGNS), sign, (sign) => setLocal({ sign }))),
    labelled("bound", "Value", "", (tied) =>
      h("input", { ...tied, required: true, autocomplete: "off", placeholder: column?.sketch?.caption, value: bound, oninput: (e) => setLocal({ bound: e.target.value }) })),
    h("button", {}, "Add the rule"));
}

function flow({ flow, rows, patients }) {
  const [[, read], ...lost] = flow;
  const item = (count, text) => h("li", {}, h("b", {}, count), text);
  return h("ul", { class: "tally", id: "flow" },
    item(number(read), "rows read"),
    lost.map(([why, count]) => item(`− ${number(count)}`, why)),
    item(number(patients), rows === patients ? "patients" : `patients in ${counted(rows, "row")}`));
}

export function eligibility(columns) {
  const { view } = store;
  const names = columns.map((each) => [each.name, titled(each)]);
  const found = view.group && !option("group") ? `Found: ${view.group}` : "Let workup find it";
  const about = store.about.controls.group;
  return [
    h("section", {},
      h("h2", {}, label("include")),
      h("p", { class: "note" }, "Everyone, unless you add a rule. Each rule becomes a step of the flow diagram."),
      choices(newRule(columns), chips("include", option("include") ?? [], (include) => setOptions({ include }))),
      view.flow && flow(view)),
    fold("patients", "If a patient has several rows",
      choices(h("div", { class: "controls" },
        labelled("group", about.label, about.help, (tied) =>
          select(tied, [["", found], ...names], option("group"), (group) => setOptions({ group: group || null }))),
        control("group_pattern")))),
  ];
}
