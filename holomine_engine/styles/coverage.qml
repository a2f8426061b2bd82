<!DOCTYPE qgis>
<qgis version="3.40.0">
  <renderer-v2 type="categorizedSymbol" attr="status">
    <categories>
      <category symbol="0" value="imaged" label="Imaged" render="true" type="string"/>
      <category symbol="1" value="too_coarse" label="Not imaged: too coarse" render="true" type="string"/>
      <category symbol="2" value="poor_image" label="Not imaged: poor image" render="true" type="string"/>
      <category symbol="4" value="not_verified" label="Not imaged: not verified" render="true" type="string"/>
      <category symbol="5" value="hidden" label="Not imaged: hidden" render="true" type="string"/>
      <category symbol="3" value="" label="Not imaged: other" render="true" type="string"/>
    </categories>
    <symbols>
      <symbol name="0" type="fill">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="color" type="QString" value="0,114,178,6"/>
            <Option name="style" type="QString" value="solid"/>
            <Option name="outline_color" type="QString" value="0,114,178,110"/>
            <Option name="outline_width" type="QString" value="0.15"/>
          </Option>
        </layer>
      </symbol>
      <symbol name="1" type="fill">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="color" type="QString" value="204,60,150,255"/>
            <Option name="style" type="QString" value="b_diagonal"/>
            <Option name="outline_color" type="QString" value="204,60,150,255"/>
            <Option name="outline_width" type="QString" value="0.4"/>
          </Option>
        </layer>
      </symbol>
      <symbol name="2" type="fill">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="color" type="QString" value="204,60,150,255"/>
            <Option name="style" type="QString" value="f_diagonal"/>
            <Option name="outline_color" type="QString" value="204,60,150,255"/>
            <Option name="outline_width" type="QString" value="0.4"/>
          </Option>
        </layer>
      </symbol>
      <symbol name="3" type="fill">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="color" type="QString" value="204,60,150,255"/>
            <Option name="style" type="QString" value="vertical"/>
            <Option name="outline_color" type="QString" value="204,60,150,255"/>
            <Option name="outline_width" type="QString" value="0.4"/>
          </Option>
        </layer>
      </symbol>
      <symbol name="4" type="fill">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="color" type="QString" value="204,60,150,255"/>
            <Option name="style" type="QString" value="horizontal"/>
            <Option name="outline_color" type="QString" value="204,60,150,255"/>
            <Option name="outline_width" type="QString" value="0.4"/>
          </Option>
        </layer>
      </symbol>
      <symbol name="5" type="fill">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="color" type="QString" value="204,60,150,255"/>
            <Option name="style" type="QString" value="diagonal_x"/>
            <Option name="outline_color" type="QString" value="204,60,150,255"/>
            <Option name="outline_width" type="QString" value="0.4"/>
          </Option>
        </layer>
      </symbol>
    </symbols>
  </renderer-v2>
  <attributeactions>
    <defaultAction key="Canvas" value="{6f1d0c52-7a0e-4b5e-9c41-2b7f3a90d102}"/>
    <actionsetting id="{6f1d0c52-7a0e-4b5e-9c41-2b7f3a90d102}" type="1" name="Drape this photo on the map" shortTitle="Drape photo" action="import qgis.utils; qgis.utils.plugins['holomine'].drape('[% @layer_id %]', [% $id %])">
      <actionScope id="Canvas"/>
      <actionScope id="Feature"/>
    </actionsetting>
  </attributeactions>
  <previewExpression>"source"</previewExpression>
</qgis>
