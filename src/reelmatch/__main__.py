from reelmatch.cli import main

main()
