from gmail_ingest.cli.main import main

main()
