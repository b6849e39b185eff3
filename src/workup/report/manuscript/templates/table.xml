{% macro cell(text, place, style, bold=false) %}
<w:tc><w:tcPr><w:tcW w:w="{{ widths[place] }}" w:type="dxa"/>
  {% if style == "TableHeading" %}
  <w:tcBorders><w:bottom w:val="single" w:sz="4"/></w:tcBorders><w:vAlign w:val="bottom"/>
  {% endif %}
  </w:tcPr><w:p><w:pPr><w:pStyle w:val="{{ style }}"/>
  {% if is_short %}<w:keepNext/>{% endif %}
  {% if grid.numeric[place] %}<w:jc w:val="right"/>{% endif %}
  </w:pPr><w:r>{% if bold %}<w:rPr><w:b/></w:rPr>{% endif %}<w:t xml:space="preserve">{{ text|writable }}</w:t></w:r></w:p></w:tc>
{% endmacro %}
<w:tbl xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">
<w:tblPr>
  <w:tblW w:w="{{ widths|sum }}" w:type="dxa"/>
  <w:tblBorders><w:top w:val="single" w:sz="8"/><w:bottom w:val="single" w:sz="8"/></w:tblBorders>
  <w:tblLayout w:type="fixed"/>
  <w:tblCellMar><w:left w:w="70" w:type="dxa"/><w:right w:w="70" w:type="dxa"/></w:tblCellMar>
</w:tblPr>
<w:tblGrid>{% for width in widths %}<w:gridCol w:w="{{ width }}"/>{% endfor %}</w:tblGrid>
<w:tr><w:trPr><w:cantSplit/><w:tblHeader/></w:trPr>{% for name in grid.head %}{{ cell(name, loop.index0, "TableHeading") }}{% endfor %}</w:tr>
{% for row in grid.rows %}
  {% set bold = loop.index0 in highlight %}
<w:tr><w:trPr><w:cantSplit/></w:trPr>{% for text in row %}{{ cell(text, loop.index0, "TableText", bold) }}{% endfor %}</w:tr>
{% endfor %}
</w:tbl>
