<!DOCTYPE qgis>
<qgis version="3.40.0">
  <pipe>
    <rasterrenderer type="singlebandpseudocolor" band="1" opacity="0.85" classificationMin="0" classificationMax="1">
      <rastershader>
        <colorrampshader colorRampType="INTERPOLATED" classificationMode="1" clip="0" minimumValue="0" maximumValue="1">
          <item value="0" color="#cfd6dd" alpha="255" label="Released: cancelled or cleared"/>
          <item value="0.000001" color="#fcf4c4" alpha="255" label="Low, but not safe"/>
          <item value="0.02" color="#fbd98a" alpha="255" label="0.02"/>
          <item value="0.1" color="#f59a5b" alpha="255" label="0.1"/>
          <item value="0.25" color="#d9536b" alpha="255" label="0.25"/>
          <item value="0.5" color="#9a2d80" alpha="255" label="0.5"/>
          <item value="1" color="#2d1160" alpha="255" label="1: confirmed hazard"/>
          <rampLegendSettings useContinuousLegend="0"/>
        </colorrampshader>
      </rastershader>
    </rasterrenderer>
  </pipe>
</qgis>
