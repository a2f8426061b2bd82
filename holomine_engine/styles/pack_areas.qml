<!DOCTYPE qgis>
<qgis version="3.40.0" labelsEnabled="1">
  <renderer-v2 type="singleSymbol">
    <symbols>
      <symbol name="0" type="fill">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="color" type="QString" value="0,0,0,0"/>
            <Option name="style" type="QString" value="no"/>
            <Option name="outline_color" type="QString" value="255,255,255,200"/>
            <Option name="outline_width" type="QString" value="1.3"/>
            <Option name="outline_style" type="QString" value="solid"/>
          </Option>
        </layer>
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="color" type="QString" value="0,114,178,35"/>
            <Option name="style" type="QString" value="solid"/>
            <Option name="outline_color" type="QString" value="0,45,90,255"/>
            <Option name="outline_width" type="QString" value="0.7"/>
            <Option name="outline_style" type="QString" value="solid"/>
          </Option>
        </layer>
      </symbol>
    </symbols>
  </renderer-v2>
  <labeling type="simple">
    <settings>
      <text-style fieldName="area_id" fontSize="10" fontWeight="50" textColor="0,0,0,255" textOpacity="1">
        <text-buffer bufferDraw="1" bufferSize="0.8" bufferColor="255,255,255,255" bufferOpacity="0.9"/>
      </text-style>
      <placement placement="4" dist="2.4" distUnits="MM" priority="10"/>
      <rendering drawLabels="1" obstacle="0"/>
    </settings>
  </labeling>
  <fieldConfiguration>
    <field name="found">
      <editWidget type="ValueMap"><config><Option type="Map"><Option name="map" type="List">
        <Option type="Map"><Option name="(not visited)" type="QString" value="{2839923C-8B7D-419E-B84B-CA2FE9B80EC7}"/></Option>
        <Option type="Map"><Option name="yes" type="QString" value="yes"/></Option>
        <Option type="Map"><Option name="no" type="QString" value="no"/></Option>
      </Option></Option></config></editWidget>
    </field>
    <field name="outcome">
      <editWidget type="ValueMap"><config><Option type="Map"><Option name="map" type="List">
        <Option type="Map"><Option name="(not decided)" type="QString" value="{2839923C-8B7D-419E-B84B-CA2FE9B80EC7}"/></Option>
        <Option type="Map"><Option name="cancelled" type="QString" value="cancelled"/></Option>
        <Option type="Map"><Option name="cleared" type="QString" value="cleared"/></Option>
        <Option type="Map"><Option name="in progress" type="QString" value="in progress"/></Option>
        <Option type="Map"><Option name="confirmed" type="QString" value="confirmed"/></Option>
        <Option type="Map"><Option name="suspected" type="QString" value="suspected"/></Option>
      </Option></Option></config></editWidget>
    </field>
  </fieldConfiguration>
  <editable>
    <field name="area_id" editable="0"/>
    <field name="approval" editable="0"/>
  </editable>
  <previewExpression>"area_id"</previewExpression>
</qgis>
