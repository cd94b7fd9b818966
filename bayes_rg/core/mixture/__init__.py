"""The rapid-guessing mixture's likelihood, with ability, speed and propensity integrated out.

models/mixture.md has the equations. `rows` holds the data, `layout` places them on a lattice,
`likelihood` fills tables on that lattice from `parameters`, `sweep` sums over it person by
person, and `posterior` reads results off it.
"""
