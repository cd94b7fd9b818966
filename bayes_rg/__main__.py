"""python -m bayes_rg is the bayes-rg command."""

from bayes_rg.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
