from hirsel.cli import main

main()
