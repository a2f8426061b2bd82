<!DOCTYPE qgis>
<qgis version="3.40.0">
  <renderer-v2 type="mergedFeatureRenderer">
    <renderer-v2 type="singleSymbol">
      <symbols>
        <symbol name="0" type="fill">
          <layer class="SimpleFill" enabled="1">
            <Option type="Map">
              <Option name="color" type="QString" value="255,214,0,170"/>
              <Option name="style" type="QString" value="b_diagonal"/>
              <Option name="outline_color" type="QString" value="255,214,0,255"/>
              <Option name="outline_width" type="QString" value="0.4"/>
            </Option>
          </layer>
        </symbol>
      </symbols>
    </renderer-v2>
  </renderer-v2>
  <previewExpression>"who"</previewExpression>
</qgis>
