"""How bars get their times, are made longer, and join.

dating      a table's stamps become times
sorting     files and columns become parts, each with bars of one length (`part`, `periods`)
stamping    whether a part is stamped by its bars' start or their end
joining     parts are put on one calendar (`intraday`, `days`), as longer bars if that is asked
            (`resampling`, `tick_bars`)
merging     they become one panel
"""
