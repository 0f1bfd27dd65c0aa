"""Reading a file is a line of steps.

1. Bytes. `files` finds the files and unpacks them.
2. Table. `formats` makes a `Table`, a column of dates beside other columns, from any format. Text
   goes through `delimited` (cells), `text_tables` (where the tables lie) and `headers`.
3. Dated rows. `rows` keeps the rows that were asked for, and gives each its time.
4. Roles. `roles` says which asset each column or row is for, and `fields` what it holds.
5. Grids. `grids` lays each field out by time and asset, and settles rows that repeat.
6. Panel. `prices` makes adjusted prices or returns from the fields, beside the prices that traded.

`steps.to_panel` runs steps 3 to 6, and `folders.read_panels` all six for each file. `kinds` then
checks the values. `dates`, `numbers` and `vocabulary` know how cells and names are spelt.
"""
