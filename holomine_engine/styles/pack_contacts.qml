<!DOCTYPE qgis>
<qgis version="3.40.0" labelsEnabled="1">
  <renderer-v2 type="categorizedSymbol" attr="status">
    <categories>
      <category symbol="0" value="confirmed" label="Hazard: confirmed" render="true" type="string"/>
      <category symbol="1" value="unsure" label="Hazard: unsure" render="true" type="string"/>
      <category symbol="2" value="" label="Hazard: not reviewed" render="true" type="string"/>
    </categories>
    <symbols>
      <symbol name="0" type="marker">
        <layer class="SimpleMarker" enabled="1">
          <Option type="Map">
            <Option name="name" type="QString" value="triangle"/>
            <Option name="color" type="QString" value="255,255,255,255"/>
            <Option name="outline_color" type="QString" value="255,255,255,255"/>
            <Option name="outline_width" type="QString" value="1"/>
            <Option name="size" type="QString" value="4.6"/>
          </Option>
        </layer>
        <layer class="SimpleMarker" enabled="1">
          <Option type="Map">
            <Option name="name" type="QString" value="triangle"/>
            <Option name="color" type="QString" value="190,30,0,255"/>
            <Option name="outline_color" type="QString" value="0,0,0,255"/>
            <Option name="outline_width" type="QString" value="0.3"/>
            <Option name="size" type="QString" value="4.6"/>
          </Option>
        </layer>
      </symbol>
      <symbol name="1" type="marker">
        <layer class="SimpleMarker" enabled="1">
          <Option type="Map">
            <Option name="name" type="QString" value="triangle"/>
            <Option name="color" type="QString" value="255,255,255,255"/>
            <Option name="outline_color" type="QString" value="255,255,255,255"/>
            <Option name="outline_width" type="QString" value="1"/>
            <Option name="size" type="QString" value="4.2"/>
          </Option>
        </layer>
        <layer class="SimpleMarker" enabled="1">
          <Option type="Map">
            <Option name="name" type="QString" value="triangle"/>
            <Option name="color" type="QString" value="230,140,0,255"/>
            <Option name="outline_color" type="QString" value="0,0,0,255"/>
            <Option name="outline_width" type="QString" value="0.3"/>
            <Option name="size" type="QString" value="4.2"/>
          </Option>
        </layer>
        <layer class="SimpleMarker" enabled="1">
          <Option type="Map">
            <Option name="name" type="QString" value="circle"/>
            <Option name="color" type="QString" value="0,0,0,255"/>
            <Option name="outline_width" type="QString" value="0"/>
            <Option name="size" type="QString" value="0.9"/>
            <Option name="offset" type="QString" value="0,0.7"/>
          </Option>
        </layer>
      </symbol>
      <symbol name="2" type="marker">
        <layer class="SimpleMarker" enabled="1">
          <Option type="Map">
            <Option name="name" type="QString" value="triangle"/>
            <Option name="color" type="QString" value="255,255,255,255"/>
            <Option name="outline_color" type="QString" value="255,255,255,255"/>
            <Option name="outline_width" type="QString" value="1"/>
            <Option name="size" type="QString" value="4.2"/>
          </Option>
        </layer>
        <layer class="SimpleMarker" enabled="1">
          <Option type="Map">
            <Option name="name" type="QString" value="triangle"/>
            <Option name="color" type="QString" value="255,214,0,255"/>
            <Option name="outline_color" type="QString" value="0,0,0,255"/>
            <Option name="outline_width" type="QString" value="0.3"/>
            <Option name="size" type="QString" value="4.2"/>
          </Option>
        </layer>
      </symbol>
    </symbols>
  </renderer-v2>
  <labeling type="simple">
    <settings>
      <text-style fieldName="contact_id" fontSize="8" fontWeight="50" textColor="0,0,0,255" textOpacity="1">
        <text-buffer bufferDraw="1" bufferSize="0.8" bufferColor="255,255,255,255" bufferOpacity="0.9"/>
      </text-style>
      <placement placement="6" dist="2.4" distUnits="MM" priority="10"/>
      <rendering drawLabels="1" obstacle="0" scaleVisibility="1" scaleMin="0" scaleMax="10000"/>
    </settings>
  </labeling>
  <fieldConfiguration>
    <field name="found">
      <editWidget type="ValueMap"><config><Option type="Map"><Option name="map" type="List">
        <Option type="Map"><Option name="(not visited)" type="QString" value="{2839923C-8B7D-419E-B84B-CA2FE9B80EC7}"/></Option>
        <Option type="Map"><Option name="yes" type="QString" value="yes"/></Option>
        <Option type="Map"><Option name="no" type="QString" value="no"/></Option>
        <Option type="Map"><Option name="not ordnance" type="QString" value="not ordnance"/></Option>
        <Option type="Map"><Option name="destroyed" type="QString" value="destroyed"/></Option>
        <Option type="Map"><Option name="removed" type="QString" value="removed"/></Option>
      </Option></Option></config></editWidget>
    </field>
    <field name="picture">
      <editWidget type="ExternalResource"><config><Option type="Map">
        <Option name="DocumentViewer" type="int" value="1"/>
        <Option name="RelativeStorage" type="int" value="1"/>
      </Option></config></editWidget>
    </field>
  </fieldConfiguration>
  <editable>
    <field name="contact_id" editable="0"/>
    <field name="status" editable="0"/>
    <field name="lon" editable="0"/>
    <field name="lat" editable="0"/>
    <field name="mgrs" editable="0"/>
    <field name="error_m" editable="0"/>
    <field name="standoff_m" editable="0"/>
    <field name="approval" editable="0"/>
  </editable>
  <previewExpression>"contact_id"</previewExpression>
</qgis>
