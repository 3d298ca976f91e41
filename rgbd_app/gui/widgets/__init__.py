"""Small widgets that every workspace uses. Whatever text they are given stays plain text."""
