"""`python -m rbmfeat` is the `rbmfeat` command."""

from rbmfeat.cli import main

if __name__ == "__main__":
    main()
