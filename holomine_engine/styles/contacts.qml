<!DOCTYPE qgis>
<qgis version="3.40.0" labelsEnabled="1">
  <renderer-v2 type="categorizedSymbol" attr="status">
    <categories>
      <category symbol="0" value="unreviewed" label="Unreviewed, by score" render="true" type="string"/>
      <category symbol="1" value="confirmed" label="Confirmed" render="true" type="string"/>
      <category symbol="2" value="unsure" label="Unsure" render="true" type="string"/>
      <category symbol="3" value="rejected" label="Rejected" render="true" type="string"/>
      <category symbol="5" value="destroyed" label="Destroyed" render="true" type="string"/>
      <category symbol="6" value="removed" label="Removed" render="true" type="string"/>
      <category symbol="7" value="not_ordnance" label="Not ordnance" render="true" type="string"/>
      <category symbol="4" value="" label="Other status" render="true" type="string"/>
    </categories>
    <symbols>
      <symbol name="0" type="marker">
        <layer class="SimpleMarker" enabled="1">
          <Option type="Map">
            <Option name="name" type="QString" value="circle"/>
            <Option name="color" type="QString" value="0,0,0,0"/>
            <Option name="size" type="QString" value="0"/>
            <Option name="size_unit" type="QString" value="RenderMetersInMapUnits"/>
            <Option name="outline_color" type="QString" value="255,255,255,130"/>
            <Option name="outline_width" type="QString" value="0.35"/>
          </Option>
          <data_defined_properties><Option type="Map"><Option name="properties" type="Map">
            <Option name="size" type="Map">
              <Option name="active" type="bool" value="true"/>
              <Option name="expression" type="QString" value="2 * error_m"/>
              <Option name="type" type="int" value="3"/>
            </Option>
          </Option></Option></data_defined_properties>
        </layer>
        <layer class="SimpleMarker" enabled="1">
          <Option type="Map">
            <Option name="name" type="QString" value="circle"/>
            <Option name="color" type="QString" value="0,0,0,0"/>
            <Option name="size" type="QString" value="0"/>
            <Option name="size_unit" type="QString" value="RenderMetersInMapUnits"/>
            <Option name="outline_color" type="QString" value="0,0,0,170"/>
            <Option name="outline_width" type="QString" value="0.15"/>
            <Option name="outline_style" type="QString" value="dash"/>
          </Option>
          <data_defined_properties><Option type="Map"><Option name="properties" type="Map">
            <Option name="size" type="Map">
              <Option name="active" type="bool" value="true"/>
              <Option name="expression" type="QString" value="2 * error_m"/>
              <Option name="type" type="int" value="3"/>
            </Option>
          </Option></Option></data_defined_properties>
        </layer>
        <layer class="SimpleMarker" enabled="1">
          <Option type="Map">
            <Option name="name" type="QString" value="diamond"/>
            <Option name="color" type="QString" value="255,255,255,255"/>
            <Option name="outline_color" type="QString" value="255,255,255,255"/>
            <Option name="outline_width" type="QString" value="1"/>
            <Option name="size" type="QString" value="3.8"/>
          </Option>
          <data_defined_properties><Option type="Map"><Option name="properties" type="Map">
            <Option name="size" type="Map">
              <Option name="active" type="bool" value="true"/>
              <Option name="expression" type="QString" value="2.4 + 2.4 * coalesce(score, 1)"/>
              <Option name="type" type="int" value="3"/>
            </Option>
          </Option></Option></data_defined_properties>
        </layer>
        <layer class="SimpleMarker" enabled="1">
          <Option type="Map">
            <Option name="name" type="QString" value="diamond"/>
            <Option name="color" type="QString" value="255,214,0,255"/>
            <Option name="outline_color" type="QString" value="0,0,0,255"/>
            <Option name="outline_width" type="QString" value="0.3"/>
            <Option name="size" type="QString" value="3.8"/>
          </Option>
          <data_defined_properties><Option type="Map"><Option name="properties" type="Map">
            <Option name="size" type="Map">
              <Option name="active" type="bool" value="true"/>
              <Option name="expression" type="QString" value="2.4 + 2.4 * coalesce(score, 1)"/>
              <Option name="type" type="int" value="3"/>
            </Option>
          </Option></Option></data_defined_properties>
        </layer>
      </symbol>
      <symbol name="1" type="marker">
        <layer class="SimpleMarker" enabled="1">
          <Option type="Map">
            <Option name="name" type="QString" value="circle"/>
            <Option name="color" type="QString" value="0,0,0,0"/>
            <Option name="size" type="QString" value="0"/>
            <Option name="size_unit" type="QString" value="RenderMetersInMapUnits"/>
            <Option name="outline_color" type="QString" value="255,255,255,130"/>
            <Option name="outline_width" type="QString" value="0.35"/>
          </Option>
          <data_defined_properties><Option type="Map"><Option name="properties" type="Map">
            <Option name="size" type="Map">
              <Option name="active" type="bool" value="true"/>
              <Option name="expression" type="QString" value="2 * error_m"/>
              <Option name="type" type="int" value="3"/>
            </Option>
          </Option></Option></data_defined_properties>
        </layer>
        <layer class="SimpleMarker" enabled="1">
          <Option type="Map">
            <Option name="name" type="QString" value="circle"/>
            <Option name="color" type="QString" value="0,0,0,0"/>
            <Option name="size" type="QString" value="0"/>
            <Option name="size_unit" type="QString" value="RenderMetersInMapUnits"/>
            <Option name="outline_color" type="QString" value="0,0,0,170"/>
            <Option name="outline_width" type="QString" value="0.15"/>
            <Option name="outline_style" type="QString" value="dash"/>
          </Option>
          <data_defined_properties><Option type="Map"><Option name="properties" type="Map">
            <Option name="size" type="Map">
              <Option name="active" type="bool" value="true"/>
              <Option name="expression" type="QString" value="2 * error_m"/>
              <Option name="type" type="int" value="3"/>
            </Option>
          </Option></Option></data_defined_properties>
        </layer>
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
      <symbol name="2" type="marker">
        <layer class="SimpleMarker" enabled="1">
          <Option type="Map">
            <Option name="name" type="QString" value="circle"/>
            <Option name="color" type="QString" value="0,0,0,0"/>
            <Option name="size" type="QString" value="0"/>
            <Option name="size_unit" type="QString" value="RenderMetersInMapUnits"/>
            <Option name="outline_color" type="QString" value="255,255,255,130"/>
            <Option name="outline_width" type="QString" value="0.35"/>
          </Option>
          <data_defined_properties><Option type="Map"><Option name="properties" type="Map">
            <Option name="size" type="Map">
              <Option name="active" type="bool" value="true"/>
              <Option name="expression" type="QString" value="2 * error_m"/>
              <Option name="type" type="int" value="3"/>
            </Option>
          </Option></Option></data_defined_properties>
        </layer>
        <layer class="SimpleMarker" enabled="1">
          <Option type="Map">
            <Option name="name" type="QString" value="circle"/>
            <Option name="color" type="QString" value="0,0,0,0"/>
            <Option name="size" type="QString" value="0"/>
            <Option name="size_unit" type="QString" value="RenderMetersInMapUnits"/>
            <Option name="outline_color" type="QString" value="0,0,0,170"/>
            <Option name="outline_width" type="QString" value="0.15"/>
            <Option name="outline_style" type="QString" value="dash"/>
          </Option>
          <data_defined_properties><Option type="Map"><Option name="properties" type="Map">
            <Option name="size" type="Map">
              <Option name="active" type="bool" value="true"/>
              <Option name="expression" type="QString" value="2 * error_m"/>
              <Option name="type" type="int" value="3"/>
            </Option>
          </Option></Option></data_defined_properties>
        </layer>
        <layer class="SimpleMarker" enabled="1">
          <Option type="Map">
            <Option name="name" type="QString" value="square"/>
            <Option name="color" type="QString" value="255,255,255,255"/>
            <Option name="outline_color" type="QString" value="255,255,255,255"/>
            <Option name="outline_width" type="QString" value="1"/>
            <Option name="size" type="QString" value="3"/>
          </Option>
        </layer>
        <layer class="SimpleMarker" enabled="1">
          <Option type="Map">
            <Option name="name" type="QString" value="square"/>
            <Option name="color" type="QString" value="230,140,0,255"/>
            <Option name="outline_color" type="QString" value="0,0,0,255"/>
            <Option name="outline_width" type="QString" value="0.3"/>
            <Option name="size" type="QString" value="3"/>
          </Option>
        </layer>
      </symbol>
      <symbol name="3" type="marker">
        <layer class="SimpleMarker" enabled="1">
          <Option type="Map">
            <Option name="name" type="QString" value="cross2"/>
            <Option name="color" type="QString" value="255,255,255,255"/>
            <Option name="outline_color" type="QString" value="255,255,255,255"/>
            <Option name="outline_width" type="QString" value="1"/>
            <Option name="size" type="QString" value="2.2"/>
          </Option>
        </layer>
        <layer class="SimpleMarker" enabled="1">
          <Option type="Map">
            <Option name="name" type="QString" value="cross2"/>
            <Option name="color" type="QString" value="120,120,120,255"/>
            <Option name="outline_color" type="QString" value="0,0,0,255"/>
            <Option name="outline_width" type="QString" value="0.3"/>
            <Option name="size" type="QString" value="2.2"/>
          </Option>
        </layer>
      </symbol>
      <symbol name="4" type="marker">
        <layer class="SimpleMarker" enabled="1">
          <Option type="Map">
            <Option name="name" type="QString" value="circle"/>
            <Option name="color" type="QString" value="0,0,0,0"/>
            <Option name="size" type="QString" value="0"/>
            <Option name="size_unit" type="QString" value="RenderMetersInMapUnits"/>
            <Option name="outline_color" type="QString" value="255,255,255,130"/>
            <Option name="outline_width" type="QString" value="0.35"/>
          </Option>
          <data_defined_properties><Option type="Map"><Option name="properties" type="Map">
            <Option name="size" type="Map">
              <Option name="active" type="bool" value="true"/>
              <Option name="expression" type="QString" value="2 * error_m"/>
              <Option name="type" type="int" value="3"/>
            </Option>
          </Option></Option></data_defined_properties>
        </layer>
        <layer class="SimpleMarker" enabled="1">
          <Option type="Map">
            <Option name="name" type="QString" value="circle"/>
            <Option name="color" type="QString" value="0,0,0,0"/>
            <Option name="size" type="QString" value="0"/>
            <Option name="size_unit" type="QString" value="RenderMetersInMapUnits"/>
            <Option name="outline_color" type="QString" value="0,0,0,170"/>
            <Option name="outline_width" type="QString" value="0.15"/>
            <Option name="outline_style" type="QString" value="dash"/>
          </Option>
          <data_defined_properties><Option type="Map"><Option name="properties" type="Map">
            <Option name="size" type="Map">
              <Option name="active" type="bool" value="true"/>
              <Option name="expression" type="QString" value="2 * error_m"/>
              <Option name="type" type="int" value="3"/>
            </Option>
          </Option></Option></data_defined_properties>
        </layer>
        <layer class="SimpleMarker" enabled="1">
          <Option type="Map">
            <Option name="name" type="QString" value="circle"/>
            <Option name="color" type="QString" value="255,255,255,255"/>
            <Option name="outline_color" type="QString" value="255,255,255,255"/>
            <Option name="outline_width" type="QString" value="1"/>
            <Option name="size" type="QString" value="3"/>
          </Option>
        </layer>
        <layer class="SimpleMarker" enabled="1">
          <Option type="Map">
            <Option name="name" type="QString" value="circle"/>
            <Option name="color" type="QString" value="255,214,0,255"/>
            <Option name="outline_color" type="QString" value="0,0,0,255"/>
            <Option name="outline_width" type="QString" value="0.3"/>
            <Option name="size" type="QString" value="3"/>
          </Option>
        </layer>
      </symbol>
      <symbol name="5" type="marker">
        <layer class="SimpleMarker" enabled="1">
          <Option type="Map">
            <Option name="name" type="QString" value="square"/>
            <Option name="color" type="QString" value="60,60,60,255"/>
            <Option name="outline_color" type="QString" value="255,255,255,255"/>
            <Option name="outline_width" type="QString" value="0.4"/>
            <Option name="size" type="QString" value="2.4"/>
          </Option>
        </layer>
      </symbol>
      <symbol name="6" type="marker">
        <layer class="SimpleMarker" enabled="1">
          <Option type="Map">
            <Option name="name" type="QString" value="triangle"/>
            <Option name="color" type="QString" value="60,60,60,255"/>
            <Option name="outline_color" type="QString" value="255,255,255,255"/>
            <Option name="outline_width" type="QString" value="0.4"/>
            <Option name="size" type="QString" value="2.4"/>
          </Option>
        </layer>
      </symbol>
      <symbol name="7" type="marker">
        <layer class="SimpleMarker" enabled="1">
          <Option type="Map">
            <Option name="name" type="QString" value="circle"/>
            <Option name="color" type="QString" value="150,150,150,255"/>
            <Option name="outline_color" type="QString" value="255,255,255,255"/>
            <Option name="outline_width" type="QString" value="0.4"/>
            <Option name="size" type="QString" value="2.4"/>
          </Option>
        </layer>
      </symbol>
    </symbols>
  </renderer-v2>
  <selection mode="CustomSymbol">
    <selectionColor invalid="1"/>
    <selectionSymbol>
      <symbol name="" type="marker">
        <layer class="SimpleMarker" enabled="1">
          <Option type="Map">
            <Option name="name" type="QString" value="star"/>
            <Option name="color" type="QString" value="255,255,0,255"/>
            <Option name="outline_color" type="QString" value="0,0,0,255"/>
            <Option name="outline_width" type="QString" value="0.4"/>
            <Option name="size" type="QString" value="6"/>
          </Option>
        </layer>
      </symbol>
    </selectionSymbol>
  </selection>
  <labeling type="simple">
    <settings>
      <text-style fieldName="contact_id || if(attribute('disputed'), ' (disputed)', '')" isExpression="1" fontSize="8" fontWeight="50" textColor="0,0,0,255" textOpacity="1">
        <text-buffer bufferDraw="1" bufferSize="0.8" bufferColor="255,255,255,255" bufferOpacity="0.9"/>
      </text-style>
      <placement placement="6" dist="2.4" distUnits="MM" priority="10"/>
      <rendering drawLabels="1" obstacle="0" scaleVisibility="1" scaleMin="0" scaleMax="2000"/>
    </settings>
  </labeling>
  <fieldConfiguration>
    <field name="status">
      <editWidget type="ValueMap">
        <config>
          <Option type="Map">
            <Option name="map" type="List">
              <Option type="Map"><Option name="unreviewed" type="QString" value="unreviewed"/></Option>
              <Option type="Map"><Option name="confirmed" type="QString" value="confirmed"/></Option>
              <Option type="Map"><Option name="unsure" type="QString" value="unsure"/></Option>
              <Option type="Map"><Option name="rejected" type="QString" value="rejected"/></Option>
              <Option type="Map"><Option name="destroyed" type="QString" value="destroyed"/></Option>
              <Option type="Map"><Option name="removed" type="QString" value="removed"/></Option>
              <Option type="Map"><Option name="not_ordnance" type="QString" value="not_ordnance"/></Option>
            </Option>
          </Option>
        </config>
      </editWidget>
    </field>
  </fieldConfiguration>
  <previewExpression>"contact_id"</previewExpression>
</qgis>
