"""Turns one stream's tokens into lines on its run's timeline. No I/O."""

from collections.abc import Iterable, Iterator

from lastword.processors.captions.soniox import ENDPOINT, FINALIZED, Response, Token
from lastword.processors.speech.lines import UNSPACED, make_lines
from lastword.processors.speech.recogniser import Word
from lastword.storage.live import Caption


class Transcript:
    def __init__(self, run: int, offset_ms: int) -> None:
        """`offset_ms` is where in the run the stream's first sample lies."""
        self._run, self._offset_ms = run, offset_ms
        self.open_ms = offset_ms
        """Where another stream would begin. Not at the last final token: that may be mid-word."""
        self.finalized = False
        self._settled: list[tuple[Word, ...]] = []
        self._final: list[Word] = []
        self._provisional: list[Word] = []

    def take(self, response: Response) -> None:
        self._provisional = []
        for token in response.tokens:
            if token.text not in (ENDPOINT, FINALIZED):
                (self._final if token.is_final else self._provisional).append(self._placed(token))
            elif token.is_final:
                self.finalized |= token.text == FINALIZED
                self._settle(_lines(self._final))
                self._final = []
        if lines := _lines(self._final):
            # A full stop may be a decimal point, so only the next word proves a sentence over.
            *sentences, last = lines
            self._settle(sentences)
            self._final = list(last)
            if sentences:
                self.open_ms = max(self.open_ms, (self.open_ms + last[0].start_ms) // 2)
        else:
            confirmed_ms = self._offset_ms + (response.final_audio_proc_ms or 0)
            starts_ms = [word.start_ms for word in self._provisional]
            self.open_ms = max(self.open_ms, min([confirmed_ms, *starts_ms]))

    def captions(self, after_ms: int) -> list[Caption]:
        """The settled lines and then the open ones, less the words that lie before `after_ms`."""
        captions = []
        for line in (*self._settled, *_lines(self._final + self._provisional)):
            words = [word for word in line if word.start_ms + word.end_ms >= 2 * after_ms]
            if text := "".join(word.text for word in words).strip():
                timed = tuple((word.start_ms, word.end_ms, word.text) for word in words)
                start_ms = max(after_ms, words[0].start_ms)
                captions.append(Caption(self._run, start_ms, words[-1].end_ms, text, timed))
        return captions

    def forget_settled(self) -> None:
        self._settled = []

    def _settle(self, lines: list[tuple[Word, ...]]) -> None:
        self._settled += lines
        if lines:
            self.open_ms = max(self.open_ms, lines[-1][-1].end_ms)

    def _placed(self, token: Token) -> Word:
        """Never before an earlier token or `open_ms`, so that a line is either open or settled."""
        before = self._provisional or self._final
        free_ms = before[-1].end_ms if before else self.open_ms
        start_ms = max(free_ms, self._offset_ms + (token.start_ms or 0))
        end_ms = max(start_ms + 1, self._offset_ms + (token.end_ms or 0))
        return Word(start_ms, end_ms, token.text.replace("\0", ""))


def _lines(tokens: Iterable[Word]) -> list[tuple[Word, ...]]:
    words = [word for word in _words(tokens) if word.text]
    return [line.words for line in make_lines(words, language="")]


def _words(tokens: Iterable[Word]) -> Iterator[Word]:
    word = Word(0, 0, "")
    for token in tokens:
        first = token.text[:1]
        if not word.text.strip():
            word = Word(token.start_ms, token.end_ms, word.text + token.text)
        elif first.isspace() or (first.isalnum() and UNSPACED.search(word.text[-1] + first)):
            yield word
            word = token
        else:
            word = Word(word.start_ms, token.end_ms, word.text + token.text)
    yield word
