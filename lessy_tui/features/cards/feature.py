"""Plugs in the deck, and masks face-down cards wherever one is in play."""

from lessy_tui.core import events as ev
from lessy_tui.core.feature import Feature
from lessy_tui.core.run import OutputFilter, Run


class Cards(Feature):
    tools = {"deck_of_cards": "deck"}

    def output_filter(self, run: Run) -> OutputFilter | None:
        if "deck_of_cards" in run.tools or (run.secret and "deck" in run.history.state):
            from lessy_tui.features.cards.mask import CardGate

            return CardGate()
        return None

    @staticmethod
    def upgrade(event: ev.Event) -> None:
        from lessy_tui.features.cards.mask import mask_cards

        if isinstance(event, ev.Answer) and event.public is None:
            event.public = mask_cards(event.text, cut_off=bool(event.incomplete))
        elif isinstance(event, ev.ModelCall):
            event.preamble = mask_cards(event.preamble)
