<!DOCTYPE qgis>
<qgis version="3.40.0">
  <renderer-v2 type="categorizedSymbol" attr="advice">
    <categories>
      <category symbol="0" value="to_survey" label="To be surveyed" render="true" type="string"/>
      <category symbol="1" value="" label="Keep out" render="true" type="string"/>
    </categories>
    <symbols>
      <symbol name="0" type="fill">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="color" type="QString" value="0,114,178,30"/>
            <Option name="outline_color" type="QString" value="0,80,140,255"/>
            <Option name="outline_width" type="QString" value="0.4"/>
            <Option name="outline_style" type="QString" value="dash"/>
          </Option>
        </layer>
      </symbol>
      <symbol name="1" type="fill">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="color" type="QString" value="190,30,0,255"/>
            <Option name="style" type="QString" value="diagonal_x"/>
            <Option name="outline_color" type="QString" value="190,30,0,255"/>
            <Option name="outline_width" type="QString" value="0.6"/>
          </Option>
        </layer>
      </symbol>
    </symbols>
  </renderer-v2>
</qgis>
