import re
import subprocess
import sys

from desktop import ROOT, with_plugin


def test_a_translation_reaches_the_dialogs_and_the_panels(qgis, tmp_path):
    own, listed = with_plugin(tmp_path), tmp_path / "holomine_uk.ts"
    subprocess.run([sys.executable, ROOT / "tools/list_strings.py", listed], check=True)
    marked = re.sub(
        r"<source>(.*?)</source><translation[^>]*>",
        r"<source>\1</source><translation>«\1»</translation>",
        listed.read_text(),
    )
    listed.write_text(marked)
    folder = tmp_path / "profiles/default/python/plugins/holomine/resources/translations"
    folder.mkdir()
    subprocess.run(
        [qgis.prefix / "bin/lrelease", listed, "-qm", folder / "holomine_uk.qm"], check=True, capture_output=True
    )
    assert own.drive("titles", {"LANG": "uk_UA.UTF-8"}) == ["«Export a field pack»", "«Stand-off (m)»", "«1 Confirm»"]
