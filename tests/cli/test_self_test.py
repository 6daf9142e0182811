from support.commands import run_cli

from covidnet_gui.cli.self_test import input_checks, output_checks, runner
from covidnet_gui.common import resources
from covidnet_gui.messages.translation import get_language


def test_every_check_passes(qapp, capsys, data_directory):
    status = run_cli("self-test")
    lines = capsys.readouterr().out.splitlines()
    assert [line for line in lines if line.startswith("FAILED")] == []
    assert status == 0
    assert {"ok     ramp.heic", "ok     tone.opus", "ok     catalog (pt)"} <= set(lines)
    assert get_language() == "en"
    assert not data_directory.exists()


def test_failed_checks_are_named_and_the_others_still_run(qapp, capsys, monkeypatch, tmp_path):
    checks = {
        "missing": lambda: input_checks.check_ramp(tmp_path / "missing.png"),
        "wrong": lambda: input_checks.check_ramp(resources.ASSET_DIRECTORY / "icon.png"),
        "right": input_checks.check_amr_decoder,
    }
    monkeypatch.setattr(runner, "_list_input_checks", lambda models: checks)
    monkeypatch.setattr(runner, "_list_output_checks", lambda models, directory, platform: {})
    assert run_cli("self-test") == 1
    output = capsys.readouterr().out
    assert "FAILED missing: " in output
    assert "FAILED wrong: a wrong result" in output
    assert "1 of 3 checks passed" in output


def test_guide_check_fails_on_the_english_fallback(monkeypatch, tmp_path):
    monkeypatch.setattr(resources, "GUIDE_PATH", tmp_path / "guide.md")
    (tmp_path / "guide.md").write_text("Guide")
    assert output_checks.check_guide("en")
    assert not output_checks.check_guide("fr")
