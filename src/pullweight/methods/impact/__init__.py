"""Impact: the points of win chance that a player's game adds.

score = sum over the stats of  weight * z  +  time's weight * (t - 1)  +  the result's weight * t * (outcome - usual)

`norms` (fitted by `norm_fitting`) says what is usual, which gives z and t. `prior` guesses the weights, `weights`
corrects them by what players carry to other teams and seasons, and `calibration` turns them into points.
"""
