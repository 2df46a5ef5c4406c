from rparity.cli import main

main()
