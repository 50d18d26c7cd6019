from hirsel.cli.main import main

main()
