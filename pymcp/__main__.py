from pymcp.cli.main import run

run()
