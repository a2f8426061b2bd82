<!DOCTYPE qgis>
<qgis version="3.40.0">
  <renderer-v2 type="RuleRenderer">
    <rules key="all">
      <rule key="0" symbol="0" filter="land_stat = 'confirmed'" label="Confirmed hazard"/>
      <rule key="1" symbol="1" filter="land_stat = 'suspected'" label="Suspected hazard"/>
      <rule key="2" symbol="2" filter="land_stat = 'in progress'" label="In progress"/>
    </rules>
    <symbols>
      <symbol name="0" type="fill">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="color" type="QString" value="120,28,109,220"/>
            <Option name="style" type="QString" value="solid"/>
            <Option name="outline_color" type="QString" value="120,120,120,120"/>
            <Option name="outline_width" type="QString" value="0.1"/>
          </Option>
        </layer>
      </symbol>
      <symbol name="1" type="fill">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="color" type="QString" value="230,159,0,200"/>
            <Option name="style" type="QString" value="solid"/>
            <Option name="outline_color" type="QString" value="120,120,120,120"/>
            <Option name="outline_width" type="QString" value="0.1"/>
          </Option>
        </layer>
      </symbol>
      <symbol name="2" type="fill">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="color" type="QString" value="120,28,109,220"/>
            <Option name="style" type="QString" value="b_diagonal"/>
            <Option name="outline_color" type="QString" value="120,120,120,120"/>
            <Option name="outline_width" type="QString" value="0.1"/>
          </Option>
        </layer>
      </symbol>
    </symbols>
  </renderer-v2>
</qgis>
