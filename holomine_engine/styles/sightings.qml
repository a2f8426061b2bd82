<!DOCTYPE qgis>
<qgis version="3.40.0">
  <renderer-v2 type="singleSymbol">
    <symbols>
      <symbol name="0" type="marker">
        <layer class="SimpleMarker" enabled="1">
          <Option type="Map">
            <Option name="name" type="QString" value="circle"/>
            <Option name="color" type="QString" value="255,255,255,255"/>
            <Option name="outline_color" type="QString" value="0,0,0,255"/>
            <Option name="outline_width" type="QString" value="0.2"/>
            <Option name="size" type="QString" value="1.4"/>
          </Option>
        </layer>
      </symbol>
    </symbols>
  </renderer-v2>
  <attributeactions>
    <defaultAction key="Canvas" value="{6f1d0c52-7a0e-4b5e-9c41-2b7f3a90d101}"/>
    <actionsetting id="{6f1d0c52-7a0e-4b5e-9c41-2b7f3a90d101}" type="1" name="Drape this photo on the map" shortTitle="Drape photo" action="import qgis.utils; qgis.utils.plugins['holomine'].drape('[% @layer_id %]', [% $id %])">
      <actionScope id="Canvas"/>
      <actionScope id="Feature"/>
    </actionsetting>
  </attributeactions>
  <previewExpression>"source"</previewExpression>
</qgis>
