def test_the_width_is_set_and_faults_of_a_page_are_noticed(page, request, tmp_path):
    path = tmp_path / "faulty.html"
    path.write_text('<!doctype html><p style="width: 2000px">wide</p><script>missing()</script>')
    page.open(path)
    assert page.run("return innerWidth") == (360 if "phone" in request.node.name else 1280)
    assert not page.fits()
    assert "missing" in page.wait(lambda: page.errors).pop()
