"""The numerical core: plain arrays in, plain arrays out.

Shapes, for J items, N people and Q ability nodes:

- `params` is (J, 3): slope D*a, intercept -D*a*b and lower asymptote c.
- A response is coded `2 * item + score`, so tables by response have 2J rows.
- `nodes` is (Q,): equally spaced abilities, in a standard normal population.
"""
