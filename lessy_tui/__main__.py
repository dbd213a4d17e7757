from lessy_tui.cli.main import main

main()
