"""Programs that the harness copies into a machine and runs there. They import nothing from outside this folder."""
