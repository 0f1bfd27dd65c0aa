"""From files to tables to panels."""
