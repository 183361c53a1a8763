"""The content of small track files, written as each format's documentation describes."""

import io

import pandas as pd

from tests.tables import make_track_table

TRACK_TABLE = make_track_table()
CSV_TEXT = TRACK_TABLE.to_csv(index=False)
GKLT_TEXT = "3\t(5,6,1)(7,8,2)(9,10,3)\n2\t(-1.5,2.25,2)(3,4,3)\n"
GKLT_TABLE = pd.DataFrame(
    {
        "frame": [1, 2, 2, 3, 3],
        "id": [1, 1, 2, 1, 2],
        "x": [5, 7, -1.5, 9, 3],
        "y": [6, 8, 2.25, 10, 4],
    }
)
TRACKMATE_TEXT = """LABEL,ID,TRACK_ID,POSITION_X,POSITION_Y,POSITION_T,FRAME
Label,Spot ID,Track ID,X,Y,T,Frame
Label,Spot ID,Track ID,X,Y,T,Frame
,,,(micron),(micron),(sec),
ID3,3,0,9.0,1.0,0.5,1
ID1,1,0,1.0,1.0,0.0,0
ID2,2,0,2.0,1.0,0.5,1
ID4,4,0,3.0,1.0,1.0,2
ID5,5,0,8.0,1.0,1.0,2
ID6,6,,50.0,1.0,1.0,2
"""


def write_to_bytes(write, *arguments):
    """Return the bytes that ``write(file, *arguments)`` writes."""
    file = io.BytesIO()
    write(file, *arguments)
    return file.getvalue()


def format_headerless(table, separator=" ", **options):
    return table.to_csv(sep=separator, header=False, index=False, **options)


def make_mot_boxes(table):
    """Return boxes of 20 by 50 pixels whose bottom centres are the points of `table`."""
    box = {"left": table["x"] - 10, "top": table["y"] - 50, "width": 20, "height": 50}
    return table[["frame", "id"]].assign(**box, conf=1, x=-1, y=-1, z=-1)
