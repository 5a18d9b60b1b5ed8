from pullweight.cli import main

main()
