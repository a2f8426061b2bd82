<!DOCTYPE qgis>
<qgis version="3.40.0" labelsEnabled="1">
  <renderer-v2 type="RuleRenderer">
    <rules key="all">
      <rule key="0" symbol="0" filter="work = 'clearance'" label="Clearance: confirmed hazard"/>
      <rule key="1" symbol="1" filter="ELSE" label="Survey: unknown or suspected land"/>
    </rules>
    <symbols>
      <symbol name="0" type="fill">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="color" type="QString" value="213,20,20,150"/>
            <Option name="style" type="QString" value="solid"/>
            <Option name="outline_color" type="QString" value="255,255,255,255"/>
            <Option name="outline_width" type="QString" value="0.6"/>
          </Option>
        </layer>
      </symbol>
      <symbol name="1" type="fill">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="color" type="QString" value="0,114,178,130"/>
            <Option name="style" type="QString" value="solid"/>
            <Option name="outline_color" type="QString" value="0,45,90,255"/>
            <Option name="outline_width" type="QString" value="0.6"/>
          </Option>
        </layer>
      </symbol>
    </symbols>
  </renderer-v2>
  <labeling type="simple">
    <settings>
      <text-style fieldName="rank" fontSize="10" fontWeight="75" textColor="0,0,0,255" textOpacity="1">
        <text-buffer bufferDraw="1" bufferSize="0.8" bufferColor="255,255,255,255" bufferOpacity="0.9"/>
      </text-style>
      <placement placement="4" priority="10"/>
      <rendering drawLabels="1" obstacle="0"/>
    </settings>
  </labeling>
</qgis>
