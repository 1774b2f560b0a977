from reticent.cli import main

main()
