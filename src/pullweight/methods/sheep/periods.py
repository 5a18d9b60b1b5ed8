from pullweight.methods.periods import Periods

__all__ = ["Periods"]
