from pullweight.cli import options as o


def init(files: o.Files) -> None:
    """Guess a profile for an unknown export, and print it with its reasons: `pullweight init FILE > game.toml`."""
    import sys

    from pullweight.cli.output import printing
    from pullweight.diagnose import guess

    guessed = guess(*files)
    # TOML is UTF-8, whatever the console's encoding is.
    with printing():
        sys.stdout.flush()
        sys.stdout.buffer.write(guessed.toml.encode())
    guessed.profile()
