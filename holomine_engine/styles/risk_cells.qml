<!DOCTYPE qgis>
<qgis version="3.40.0">
  <renderer-v2 type="RuleRenderer">
    <rules key="all">
      <rule key="0" symbol="0" filter="unlike IS NOT NULL" label="Unlike the training data"/>
      <rule key="1" symbol="1" filter="ELSE" label="Reasons given"/>
    </rules>
    <symbols>
      <symbol name="0" type="fill">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="color" type="QString" value="70,70,70,200"/>
            <Option name="style" type="QString" value="b_diagonal"/>
            <Option name="outline_color" type="QString" value="0,0,0,0"/>
            <Option name="outline_width" type="QString" value="0.1"/>
          </Option>
        </layer>
      </symbol>
      <symbol name="1" type="fill">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="color" type="QString" value="0,0,0,0"/>
            <Option name="style" type="QString" value="solid"/>
            <Option name="outline_color" type="QString" value="70,70,70,25"/>
            <Option name="outline_width" type="QString" value="0.1"/>
          </Option>
        </layer>
      </symbol>
    </symbols>
  </renderer-v2>
  <mapTip enabled="1">[% 'Risk ' || format_number(risk, 2) || '&lt;br&gt;' || array_to_string(array_foreach(array_filter(array(reason_1, reason_2, reason_3, "unlike"), @element IS NOT NULL), replace(@element, '&lt;', '&amp;lt;')), '&lt;br&gt;') %]</mapTip>
  <previewExpression>"rank"</previewExpression>
</qgis>
