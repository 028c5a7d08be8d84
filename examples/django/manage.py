#!/usr/bin/env python
"""A small shop in three languages. From this folder:

python manage.py migrate
python manage.py hugesitemap
python manage.py runserver      # then open /sitemap.xml, and Django's own at /django-sitemap.xml
"""

import os
import sys

from django.core.management import execute_from_command_line

if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "shop.settings")
    execute_from_command_line(sys.argv)
