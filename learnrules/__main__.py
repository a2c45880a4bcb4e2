from learnrules.cli import main

main(prog_name="learnrules")
