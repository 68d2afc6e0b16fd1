from morphoscope.page import stage_page

with stage_page("tours"):
    pass
