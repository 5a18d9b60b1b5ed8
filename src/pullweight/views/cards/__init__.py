"""Pictures for a bot or a newsroom to post. Each function gives a `Card`."""

from pullweight.views.cards.card import Card
from pullweight.views.cards.leaderboards import leaderboard
from pullweight.views.cards.matches import series
from pullweight.views.cards.players import comparison, player
from pullweight.views.cards.sessions import session

__all__ = ["Card", "comparison", "leaderboard", "player", "series", "session"]
