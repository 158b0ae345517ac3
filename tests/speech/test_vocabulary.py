import pytest

from lastword.processors.speech.activity import Span
from lastword.processors.speech.network import Guess
from lastword.processors.speech.recogniser import Heard
from lastword.processors.speech.vocabulary import misheard
from tests.speech.hearing import hear, noise, words_in
from tests.voices import say, silence

SYLLABLES = ("zor", "vex", "qui", "lam", "dro", "pex", "nim", "tul", "gra", "wob", "fen", "yak")
UNSAID = [(a + b + c).title() for a in SYLLABLES for b in SYLLABLES for c in SYLLABLES]


def guesses(text, chance=0.5):
    return [Guess(Span(0, 0), f" {word}", chance) for word in text.split()]


@pytest.mark.parametrize(
    ("term", "written"),
    [
        ("Kubernetes", "we moved to Cooper Netties last week"),
        ("Katharine", "ask Catherine about it"),
        ("서귀포", "아름다운 서기포에서 깨달았습니다"),
        ("Kafka", "카프카를 씁니다"),
    ],
)
def test_a_term_is_found_by_its_sound_at_the_end_of_a_long_list(term, written):
    assert misheard([*UNSAID, term], guesses(written))[0] == term


def test_a_term_that_is_spelt_or_sounds_like_nothing_is_not_offered():
    assert misheard(["Kafka", "Grafana", "", "?!"], guesses("we use Kafka")) == []


def test_special_tokens_in_a_term_stay_text(whisper):
    tokens = whisper.network.tokens
    assert max(tokens.of_text("<|endoftext|> a<|ko|><|0.00|>")) < tokens.end


def test_a_term_is_spelt_as_given_and_no_other_is_echoed(whisper):
    speech = say("Please send the report to Catherine before Friday.")
    assert "katharyn" not in words_in(hear(whisper, speech))
    heard = hear(whisper, speech, vocabulary=[*UNSAID, "Katharyn", "<|endoftext|>"])
    assert words_in(heard) == words_in("Please send the report to Katharyn before Friday.")


def test_a_long_vocabulary_gives_silence_and_noise_no_text(whisper):
    assert hear(whisper, silence(5), noise(5, 0.3), vocabulary=UNSAID) == Heard([], [])
