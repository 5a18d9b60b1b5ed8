"""The Sheep score, by Sheep Esports: a grade from 0 to 10 for a game.

grade = 10 * CDF(value - drift)          within the cohort's sample
score = weighted mean over the stats of  10 - (10 - grade) / divisor
"""
