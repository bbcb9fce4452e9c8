from kernos_gitops.cli.main import main

main()
