<!DOCTYPE qgis>
<qgis version="3.40.0">
  <renderer-v2 type="categorizedSymbol" attr="status">
    <categories>
      <category symbol="0" value="imaged" label="Imaged" render="true" type="string"/>
      <category symbol="1" value="" label="Not imaged" render="true" type="string"/>
    </categories>
    <symbols>
      <symbol name="0" type="fill">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="color" type="QString" value="0,114,178,20"/>
            <Option name="style" type="QString" value="solid"/>
            <Option name="outline_color" type="QString" value="0,114,178,200"/>
            <Option name="outline_width" type="QString" value="0.25"/>
            <Option name="outline_style" type="QString" value="dot"/>
          </Option>
        </layer>
      </symbol>
      <symbol name="1" type="fill">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="color" type="QString" value="204,60,150,255"/>
            <Option name="style" type="QString" value="diagonal_x"/>
            <Option name="outline_color" type="QString" value="204,60,150,255"/>
            <Option name="outline_width" type="QString" value="0.4"/>
            <Option name="outline_style" type="QString" value="solid"/>
          </Option>
        </layer>
      </symbol>
    </symbols>
  </renderer-v2>
</qgis>
