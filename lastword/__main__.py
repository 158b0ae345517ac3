from lastword.cli.main import app

app(prog_name="lastword")
