"""Several files and a vocabulary, from the command line to the recogniser and back."""

import docx
import numpy as np

from tests.cli.commands import lastword
from tests.recorder import save


def test_a_folder_is_transcribed_with_its_vocabulary_and_can_be_searched(
    deaf_stack, recogniser, tmp_path
):
    server = {"LASTWORD_URL": deaf_stack.address.url, "LASTWORD_TOKEN": deaf_stack.address.token}
    for name in ("a.wav", "c.mp3"):
        save(0.1 * np.sin(np.arange(16_000, dtype=np.float32) / 10), tmp_path / name)
    (tmp_path / "b.m4a").touch()
    (terms := tmp_path / "terms.csv").write_text("Soniox\n김민아\n", "utf-8")

    result = lastword("transcribe", tmp_path, "--vocabulary", terms, "--format=docx", env=server)

    assert result.exit_code == 1
    assert recogniser.vocabulary == ["Soniox", "김민아"]
    documents = [docx.Document(path).paragraphs for path in result.stdout.splitlines()]
    assert [(each[0].text, each[-1].text) for each in documents] == [
        ("a", "00:00:00  Heard."),
        ("c", "00:00:00  Heard."),
    ]
    assert "  c\n[00:00:00] Heard.\n" in lastword("search", "heard", "--limit=1", env=server).stdout
