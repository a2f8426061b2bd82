"""Starts the engine from this folder. `python -I` ignores the script's own folder, so it is added here."""

if __name__ == "__main__":
    import runpy
    import sys
    from pathlib import Path

    sys.path.insert(0, str(Path(__file__).parent))
    runpy.run_module("holomine_engine", run_name="__main__")
