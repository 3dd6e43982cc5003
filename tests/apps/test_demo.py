def test_the_demo_finds_a_list_in_a_folder_and_indexes_the_rest(cli):
    index = cli("demo").out.partition("\n3. ")[2].splitlines()
    assert "Brack, Ysolde (person, linked): minutes.txt, news.html, tip.eml" in index
    assert "Halvik, Dorn (person, new): minutes.txt, tip.eml" in index
    assert {"Vellin (band, linked): news.html", "Vellin (city, linked): minutes.txt"} <= set(index)
