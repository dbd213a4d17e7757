"""Names and numbers that no model has seen. None is handed out twice, so a value identifies its fact."""

from collections.abc import Callable
from random import Random

STARTS = "Bran Cal Dor Esk Fen Gar Hal Ister Jor Kel Lor Mar Nor Orm Pel Quen Ros Sel Tor Ul Vel Wen Yar Zan"
MIDDLES = "a e i o ar en il or um ad"
ENDS = "vath wick mere dane holt ric mont thorn by gard loch stead ney ford ven dal"
FIRST_NAMES = "Ada Bruno Clara Dmitri Edith Farid Greta Hugo Ines Jonas Keiko Lucan Mirela Nils Odile Pavel Rosa Tomas"


class Inventor:
    def __init__(self, seed: int) -> None:
        self.random = Random(seed)
        self._taken = {"127"}  # It is in every address.

    def pick(self, words: str) -> str:
        return self.random.choice(words.split())

    def _fresh(self, make: Callable[[], str]) -> str:
        while (value := make()) in self._taken:
            pass
        self._taken.add(value)
        return value

    def name(self) -> str:
        return self._fresh(lambda: self.pick(STARTS) + self.pick(MIDDLES) + self.pick(ENDS))

    def lookalike(self, name: str) -> str:
        return self._fresh(lambda: name[:3] + self.pick(MIDDLES) + self.pick(ENDS))

    def person(self) -> str:
        return f"{self.pick(FIRST_NAMES)} {self.name()}"

    def value(self, sort: str) -> str:
        match sort:
            case "person":
                return self.person()
            case "name":
                return self.name()
            case "year":
                return self._fresh(lambda: str(self.random.randint(1640, 1939)))
            case "hundreds":
                return self._fresh(lambda: str(self.random.randint(101, 989)))
            case _:
                return self._fresh(lambda: str(self.random.randint(2100, 7999)))


def key_of(value: str) -> str:
    """The part of a value that an answer must have: a surname is enough."""
    return value.split()[-1]
