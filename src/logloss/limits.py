"""Every limit on input. Past one, the answer is a quick refusal. docs/limits.md states them for users."""

GROUPS = 100_000
CLASSES = 1_000
BINS = 1_000  # of a reliability table, and thresholds
MODELS = 1_000  # compared at once, a row each
MODEL_COLUMNS = 100  # and a column each
MAPS = 1_000  # of one calibrator, a segment each
SLICE_COLUMNS = 20  # searched at once, with their pairs
SUM_ROWS = 3_000_000  # groups times classes, days or histogram cells
ROWS_IN_MEMORY = 2_000_000  # `rows` without --output
MAGNITUDE = 1e50  # of a weight or a finite logit, so that its cube times another's is a number
SPAN_YEARS = 200  # of --last, --horizon and their kin

# Files
LINE_BYTES = 2_000_000  # one row of a delimited file
JSON_BYTES = 32_000_000  # one JSON record, or an object that holds all the records
COLUMNS = 4_000  # of a delimited file, a JSON file or a sheet
WORKBOOK_BYTES = 500_000_000  # unpacked
SHEET_CELLS = 20_000_000  # rows times columns, from A1 to the furthest filled cell
COPY_BYTES = 50_000_000_000  # a pipe, a gzip file or another encoding, once copied to the temporary folder
CONFIG_BYTES = 1_000_000
LOCK_SECONDS = 600  # spent waiting for another writer of a rollup file

# The served page
COPIED_CELLS = 10_000_000  # of a server's rows, held by a dashboard. Past it, clicks read the server
UPLOAD_BYTES = 200_000_000
UPLOADS = 8  # held at once
UPLOAD_SECONDS = 1_800
FORM_BYTES = 2_000_000  # pasted text, with the controls
PASTED_LINES = 10_000
